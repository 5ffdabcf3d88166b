import { cpSync, readFileSync } from "node:fs";
import { readRecording } from "../../protocols/recording/index.js";
import { signedLine } from "../../protocols/recording/signature.js";
import { newSigningKey, SigningKey } from "../../protocols/runtime/signing.js";
import type { Client } from "../../services/client/index.js";
import { SUM } from "../broker/scripts.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { forged } from "./forgery.js";

let stack: Stack;
let client: Client;
let file: string;
let genuine: Buffer;
let labKey: string;

const stranger = new SigningKey(newSigningKey());
const asStranger = ({ key, signature, ...header }: any) => signedLine(header, stranger);
const blameBo = (events: any[]) => (events[0].actor = "bo");
const asIs = () => undefined;

beforeAll(async () => {
  stack = await startStack({ args: ["--no-audit"] });
  client = await stack.connect();
  const program = stack.temp.write("sum.ajs", SUM);
  await client.call("debug_launch", { program, stopOnEntry: false });
  file = stack.temp.at("sum.scopebus");
  await client.call("session_export", { file });
  genuine = readFileSync(file);
  labKey = (await readRecording(file, [genuine])).key;
});
afterAll(() => stack.stop());

const verify = (args: string[], env = {}) => stack.run(["audit", "verify", ...args], { env });
const elsewhere = (name = "empty") => ({ SCOPEBUS_HOME: stack.temp.at(name) });

test("an export is signed by its lab", async () => {
  expect(JSON.parse((await verify([file, "--json"])).stdout)).toMatchObject({
    ok: true,
    signed: true,
    known: true,
    key: labKey,
  });
});

test.each(["broker", "owner"])("a home with only keys/%s knows the lab's key", async (part) => {
  cpSync(`${stack.home}/keys/${part}`, stack.temp.at(`${part}/keys/${part}`), { recursive: true });
  expect((await verify([file], elsewhere(part))).stdout).toContain("signed by this home's lab");
});

test("whoever has a token of the lab knows its key", async () => {
  const env = { ...elsewhere(), SCOPEBUS_TOKEN: await stack.addUser("vi", "viewer") };
  expect((await verify([file], env)).stdout).toContain("signed by the lab that issued your token");
});

test("another home says that it does not know the key, until it is given", async () => {
  expect((await verify([file], elsewhere())).stdout).toMatch(/does not know[^]*not forgery/);
  expect(await verify([file, `--key=${labKey}`], elsewhere())).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("signed by the key given"),
  });
});

test.each([
  ["an event edited and hashed again", blameBo, JSON.stringify],
  ["its last event cut off", (events) => events.pop(), JSON.stringify],
  ["another date", asIs, (header) => JSON.stringify({ ...header, exportedAt: "2001" })],
  ["a file renamed", asIs, (header) => JSON.stringify(header).replace("sum.ajs", "sum.js")],
  ["a field after the signature", asIs, (header) => JSON.stringify({ ...header, by: "bo" })],
  ["the key but no signature", blameBo, ({ signature, ...header }) => JSON.stringify(header)],
  [
    "another key's signature under the lab's name",
    blameBo,
    (header) => String(asStranger(header)).replace(stranger.public.text, labKey),
  ],
])("a signed recording with %s is refused", async (_what, change, lineOf) => {
  await expect(readRecording("forged", [forged(genuine, change, lineOf)])).rejects.toThrow(
    "changed after it was signed",
  );
});

test("a recording that is only packed again keeps its signature", async () => {
  const repacked = forged(genuine, asIs, JSON.stringify);
  expect((await readRecording("repacked", [repacked])).key).toBe(labKey);
});

test.each([
  ["stripped of its signature", undefined, /is unsigned, and holds[^]*not forgery/],
  ["signed by a stranger", asStranger, /a key that this home does not know[^]*not forgery/],
])("a forgery that is %s is not the lab's, even if exported again", async (what, lineOf, said) => {
  const forgery = stack.temp.write(`${what}.in`, forged(genuine, blameBo, lineOf));
  const again = stack.temp.at(`${what}.out`);
  await client.call("session_replay", { file: forgery });
  await client.call("session_export", { file: again });
  expect(readFileSync(again)).toEqual(readFileSync(forgery));
  expect((await verify([again])).stdout).toMatch(said);
  expect((await verify([again, `--key=${labKey}`])).code).toBe(1);
});
