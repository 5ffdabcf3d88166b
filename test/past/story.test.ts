// From a wrong figure in an exported recording to the line that made it, as an agent does it.
import { startMcp } from "../rigs/mcp.js";
import { describeWith, shared, sharedFile } from "../rigs/needs.js";
import { localsOf } from "../rigs/sessions.js";
import { startStack, type Stack } from "../rigs/stack.js";

const RECORDING = "waveforms/picoscope-engine-start-battery.csv";

/** It means to note where the lowest voltage was, but line 4 overwrites the voltage. */
const ANALYZER = `var dip = { volts: Infinity, seconds: 0 };
function note(record, position, volts) {
  record.volts = volts;
  if (volts < 6.2) record.volts = position / Host.Frequency;
}
function findLowest() {
  var lowest = Infinity;
  for (var position = 0; position < Host.NumberOfSamples; position++) {
    var volts = Host.ValueAt(1, position);
    if (volts < lowest) note(dip, position, lowest = volts);
  }
}
findLowest();
Host.ReportOut("Lowest voltage " + dip.volts.toFixed(6) + " V\\n");
`;

describeWith([shared(RECORDING)], "an analyzer prints a wrong figure for a real recording", () => {
  let stacks: Stack[] = [];
  afterAll(() => Promise.all(stacks.map((stack) => stack.stop())));

  test("on another machine, an agent finds the faulty line in three calls and under 5 KB", async () => {
    const [lab, elsewhere] = (stacks = await Promise.all([startStack(), startStack()]));
    const client = await lab.connect();
    const program = lab.temp.write("battery.ajs", ANALYZER);
    const ran = await client.call("debug_launch", {
      program,
      dataFile: sharedFile(RECORDING),
      stopOnEntry: false,
    });
    const [figure] = /[\d.]+/.exec(ran.output);
    expect([ran.reason, figure]).toEqual(["exited", expect.not.stringContaining("6.160667")]);
    const { file } = await client.call("session_export", {
      file: elsewhere.temp.at("wrong.scopebus"),
    });
    await stacks.shift().stop();

    const agent = await startMcp(elsewhere);
    try {
      await agent.client.listTools();
      const answers = [
        await agent.raw("session_replay", { file, trust: true }),
        await agent.raw("replay_seek", { output: figure }),
        await agent.raw("debug_last_write", { expression: "dip.volts" }),
      ];
      const [, printed, written] = answers.map(({ structuredContent }) => structuredContent);
      expect(printed.text).toContain("Host.ReportOut");
      expect(written.frames[0]).toMatchObject({ name: "note", line: 4 });
      expect([written.write.before, localsOf(written).volts]).toEqual(["6.160667", "6.160667"]);
      expect(Number(written.write.after).toFixed(6)).toBe(figure);
      expect(
        Buffer.byteLength(answers.map(({ content }) => content[0].text).join("")),
      ).toBeLessThan(5000);
    } finally {
      await agent.close();
    }
  });
});
