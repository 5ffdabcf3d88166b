import { existsSync } from "node:fs";
import { givenEndpoint, type EndpointFlags } from "./endpoint.js";
import { inHome, readLogin } from "./home.js";
import { readBrokerCredentials, readToken } from "./keys.js";

type KeyFlags = EndpointFlags & { key?: string };

export interface Signer {
  /** Whether this home has the key from anywhere but the recording itself. */
  known: boolean;
  /** Follows "The recording is". */
  who: string;
}

/** Who signed a recording, as far as this home can tell with no stack. */
export async function signerOf(key: string | undefined, flags: KeyFlags): Promise<Signer> {
  if (key === undefined) return { known: false, who: "unsigned" };
  for await (const [knownKey, name] of knownKeys(flags)) {
    if (knownKey === key) return { known: true, who: `signed by ${name}` };
  }
  return { known: false, who: "signed by a key that this home does not know" };
}

async function* knownKeys(flags: KeyFlags): AsyncGenerator<[string | undefined, string]> {
  const { labKeyIn, labKeyOf } = await import("../broker/index.js");
  // In a deployment, a home has only some of the keys.
  if (existsSync(inHome("keys/broker/credentials.json"))) {
    yield [(await labKeyOf(await readBrokerCredentials())).public.text, "this home's lab"];
  }
  if (existsSync(inHome("keys/owner/token"))) {
    yield [await labKeyIn(readToken("owner")), "this home's lab"];
  }
  for (const login of [readLogin("user"), readLogin("bench")]) {
    if (login)
      yield [await labKeyIn(login.token), `the lab at ${login.url}, where this home is signed in`];
  }
  const { token } = givenEndpoint(flags);
  if (token) yield [await labKeyIn(token), "the lab that issued your token"];
  yield [flags.key, "the key given"];
}
