import { appendFileSync, copyFileSync, statSync } from "node:fs";
import { Spool } from "../../native-worker/link/spool.js";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { silentLogger } from "../../protocols/runtime/logger.js";
import { TempFolder } from "../rigs/temp.js";

let temp: TempFolder;
beforeEach(() => void (temp = new TempFolder()));
afterEach(() => temp.remove());

const open = () => new Spool(temp.at("spool"), silentLogger);
const report = (boot, n, text = "é\n\u2028") => ({ boot, n, json: JSON.stringify({ n, text }) });

function reopened() {
  const spool = open();
  spool.close();
  return spool.reports;
}

test("what was not acknowledged is there after a restart, in order", () => {
  const spool = open();
  const reports = [report("a", 1), report("a", 2), report("b", 1)];
  reports.forEach((each) => spool.add(each));
  spool.close();
  expect(reopened()).toEqual(reports);
});

test("an acknowledgement is for one boot only", () => {
  const spool = open();
  [report("a", 7), report("b", 1)].forEach((each) => spool.add(each));
  expect(spool.acknowledge("b", 1)).toBe(0);
  expect(spool.acknowledge("a", 9)).toBe(1);
  expect(spool.reports).toEqual([report("b", 1)]);
  spool.close();
});

test("only the line that a crash cut short is dropped", () => {
  const spool = open();
  spool.add(report("a", 1));
  spool.close();
  appendFileSync(temp.at("spool"), 'a 2 {"n":2,"te');
  expect(reopened()).toEqual([report("a", 1)]);
});

test("the file does not grow with what has been acknowledged", () => {
  const spool = open();
  for (let n = 1; n <= 300; n++) {
    spool.add(report("a", n, "x".repeat(100_000)));
    spool.acknowledge("a", n - 1);
  }
  expect(statSync(temp.at("spool")).size).toBeLessThan(5_000_000);
  spool.close();
  expect(reopened().at(-1).n).toBe(300);
});

test("a spool of a later version is refused untouched", () => {
  temp.write("spool", "scopebus-spool 2\nwhatever\n");
  expect(open).toThrow(expect.objectContaining({ code: "VERSION_MISMATCH" }));
  expect(statSync(temp.at("spool")).size).toBe(26);
});

test("a spool of version 1 opens", () => {
  copyFileSync(`${packageRoot}/test/fixtures/format-1/spool`, temp.at("spool"));
  expect(reopened().map(({ boot, json }) => [boot, JSON.parse(json).type])).toEqual([
    ["4k1m0c9v2hq8z7tw", "output"],
    ["4k1m0c9v2hq8z7tw", "session.ended"],
  ]);
});
