// Judges a car battery by how far its voltage sags while the starter turns.

interface Sample {
  position: number;
  volts: number;
}

function findLowest(channel: number): Sample {
  const count = Host.NumberOfSamples;
  let lowest = Host.ValueAt(channel, 0);
  let lowestAt = 0;
  for (let position = 1; position < count; position++) {
    const volts = Host.ValueAt(channel, position);
    if (volts < lowest) {
      lowest = volts;
      lowestAt = position;
    }
  }
  return { position: lowestAt, volts: lowest };
}

function drawVoltage(channel: number): void {
  const graphic = Host.CreateGraphic("Battery", "V", 0x0000ff);
  const stride = Math.ceil(Host.NumberOfSamples / 500);
  for (let position = 0; position < Host.NumberOfSamples; position += stride) {
    graphic.AddPoint(position / Host.Frequency, Host.AveValueAt(channel, position, stride));
  }
  const view = Host.CreateGraphicView("Voltage");
  view.AddGraphic(graphic);
  view.Update();
}

function main(): void {
  const form = Host.CreateConfigure("Battery test");
  form.AddItem("Channel", 1);
  form.AddItem("Lowest allowed, V", 9.6);
  if (!form.Configure()) return;
  const channel = Number(form.GetValue("Channel"));
  const allowedVolts = Number(form.GetValue("Lowest allowed, V"));

  const dip = findLowest(channel);
  const seconds = (dip.position / Host.Frequency).toFixed(4);
  const verdict = dip.volts < allowedVolts ? "<ta=C00000,FFFFFF below>" : "not below";
  Host.ReportOut(`Lowest voltage ${dip.volts.toFixed(6)} V at <sp=${dip.position} ${seconds} s>\n`);
  Host.ReportOut(`That is ${verdict} the limit of ${allowedVolts} V\n`);
  Host.SetMarker(dip.position, "Lowest");
  drawVoltage(channel);
  Host.ShowReport();
}

main();
