export const GAIN = `var gain = 1;
var state = { gain: 1, list: [] };
function spoil(target) {
  gain = 10;
  gain = 1000;
  target.gain = gain / 2;
}
function scale(v) {
  if (v < 0) return 0;
  return v * state.gain;
}
function never() {
  gain = 0;
}
function main() {
  var total = 0;
  for (var i = 0; i < 5; i++) {
    if (i == 3) spoil(state);
    total += scale(i) + 0 * Host.ValueAt(1, 10 * i);
    Host.SetMarker(i, "pass " + i);
    Host.ReportOut("total " + total + "\\n");
  }
}
main();
var done = 1;
`;

export const CLIP = `function clip(v) {
  if (v > 1) return 1;
  return v;
}
clip(0);
clip(5);
`;

export const FACT = `function fact(n) {
  if (n == 1) return 1;
  return n * fact(n - 1);
}
var a = fact(3);
var b = a + 1;
Host.ReportOut(b);
`;

export const FORM = `var form = Host.CreateConfigure("Setup");
form.AddItem("LABEL", "none");
form.Configure();
var typed = form.GetValue("LABEL").length;
Host.ReportOut("length " + typed + "\\n");
`;
