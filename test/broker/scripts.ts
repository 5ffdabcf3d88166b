/** Line 4 is the loop's body, line 9 the call, line 12 the last. */
export const SUM = `function add(total, i) {
  var parts = { total: total, list: [i, i + 1] };
  var next = total + i;
  Host.ReportOut("i=" + i + "\\n");
  return next;
}
var sum = 0;
for (var i = 0; i < 5; i++) {
  sum = add(sum, i);
}
Host.ReportOut("sum=" + sum + "\\n");
Host.SetMarker(sum, "end");
`;

/** Each line adds one, so that the script itself counts the steps that it was given. */
export const COUNTER = `var n = 0;\n${"n++;\n".repeat(60)}`;

export const SPIN = "var n = 0;\nwhile (true) {\n  n++;\n}\n";

export const printing = (lines: number) =>
  `var go = 1;\nfor (var i = 0; i < ${lines}; i++) Host.ReportOut("line " + i + "\\n");\ndebugger;\n`;

export const printed = (lines: number) =>
  Array.from({ length: lines }, (_, i) => `line ${i}\n`).join("");
