// Finds the misfires of a four-cylinder engine: a stroke that does not fire slows the crankshaft.
// It has one bug, left in for you to find. examples/README.md gives the symptom.

/** The sensor at a 60-2 wheel: 58 teeth, then a gap of two. */
const CRANK_CHANNEL = 1;
/** A pulse just before cylinder 1 fires. */
const SYNC_CHANNEL = 2;
const TEETH_PER_STROKE = 30;

interface Settings {
  firingOrder: number[];
  thresholdPercent: number;
}

interface Stroke {
  position: number;
  rpm: number;
}

function askSettings(): Settings | undefined {
  const form = Host.CreateConfigure("Misfire analyzer");
  form.AddItem("Firing order", "1-3-4-2\n1-2-4-3");
  form.AddItem("Speed drop, %", 2);
  if (!form.Configure()) return undefined;
  return {
    firingOrder: form.GetValue("Firing order") === 0 ? [1, 3, 4, 2] : [1, 2, 4, 3],
    thresholdPercent: Number(form.GetValue("Speed drop, %")),
  };
}

/** Where a channel rises through `level`, to a fraction of a sample. */
function findRises(channel: number, level: number): number[] {
  const rises: number[] = [];
  let before = Host.ValueAt(channel, 0);
  for (let position = 1; position < Host.NumberOfSamples; position++) {
    const volts = Host.ValueAt(channel, position);
    if (before < level && volts >= level) rises.push(position - (volts - level) / (volts - before));
    before = volts;
  }
  return rises;
}

/** Each half turn from `from` on, beginning with the first tooth after a gap. */
function findStrokes(teeth: number[], from: number): Stroke[] {
  const starts: number[] = [];
  for (let tooth = 2; tooth + TEETH_PER_STROKE < teeth.length; tooth++) {
    const isAfterGap = teeth[tooth] - teeth[tooth - 1] > 2 * (teeth[tooth - 1] - teeth[tooth - 2]);
    if (isAfterGap && teeth[tooth] > from) {
      starts.push(teeth[tooth], teeth[tooth + TEETH_PER_STROKE]);
    }
  }
  const strokes: Stroke[] = [];
  for (let index = 1; index < starts.length; index++) {
    const seconds = (starts[index] - starts[index - 1]) / Host.Frequency;
    strokes.push({ position: Math.round(starts[index - 1]), rpm: 30 / seconds });
  }
  return strokes;
}

function reportMisfires(strokes: Stroke[], settings: Settings): number {
  const order = settings.firingOrder;
  let misfires = 0;
  for (let stroke = 1; stroke < strokes.length; stroke++) {
    const position = strokes[stroke].position;
    const dropPercent = 100 * (1 - strokes[stroke].rpm / strokes[stroke - 1].rpm);
    if (dropPercent < settings.thresholdPercent) continue;

    const cylinder = order[(stroke + 1) % order.length];
    const time = `<sp=${position} ${(position / Host.Frequency).toFixed(3)} s>`;
    Host.ReportOut(`Cylinder ${cylinder} misfired at ${time}: ${dropPercent.toFixed(1)}% slower\n`);
    Host.SetMarker(position, `Misfire ${cylinder}`);
    misfires++;
  }
  return misfires;
}

function drawSpeed(strokes: Stroke[]): void {
  const graphic = Host.CreateGraphic("Speed", "rpm", 0x0000ff);
  for (let stroke = 0; stroke < strokes.length; stroke++) {
    graphic.AddPoint(strokes[stroke].position / Host.Frequency, strokes[stroke].rpm);
  }
  const view = Host.CreateGraphicView("Crankshaft speed");
  view.AddGraphic(graphic);
  view.Update();
}

function main(): void {
  if (Host.Channels < SYNC_CHANNEL) {
    Host.ReportOut("This needs the crankshaft sensor on channel 1 and the sync pulse on 2.\n");
    return;
  }
  const settings = askSettings();
  if (!settings) return;

  Host.ShowProgress("Looking for misfires", 2);
  const teeth = findRises(CRANK_CHANNEL, 1);
  Host.SetProgress(1);
  const strokes = findStrokes(teeth, findRises(SYNC_CHANNEL, 2.5)[0]);
  Host.SetProgress(2);
  Host.HideProgress();

  const misfires = reportMisfires(strokes, settings);
  Host.ReportOut(`${misfires} misfires in ${strokes.length} strokes\n`);
  drawSpeed(strokes);
  Host.ShowReport();
}

main();
