// `scopebus login`: with an invitation, with a token, or by the device flow of RFC 8628.
import { rmSync } from "node:fs";
import { hostname } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { BrokerError } from "../../../protocols/errors.js";
import type { Endpoint } from "../../../protocols/wire/token.js";
import { Client, type Result } from "../../client/index.js";
import type { EndpointFlags } from "../connect.js";
import { givenEndpoint } from "../../stack/endpoint.js";
import { isThere, loginFile, readLogin, writeJson, type Login } from "../../stack/home.js";
import { askFor, checkPrivate, httpUrl } from "../../http/request.js";
import { versionAdvice } from "../version-advice.js";
import { DEVICE_GRANT, loginPaths } from "../../stack/login/device-flow.js";
import { openInvitation } from "../../stack/invitation.js";

export interface LoginFlags extends EndpointFlags {
  join?: string;
  insecure?: boolean;
}

const failure = z.object({ error: z.string(), error_description: z.string().optional() });
const granted = z.object({ access_token: z.string(), nats_url: z.string() });
const begun = z.object({
  device_code: z.string(),
  user_code: z.string(),
  verification_uri: z.string(),
  expires_in: z.number(),
  interval: z.number().default(5),
});

export const describeUser = ({ name, role, benches, expiresAt }: Result<"whoami">): string =>
  `${name} (${role}${benches ? ` on ${benches.join(", ")}` : ""}${expiresAt ? `, until ${expiresAt}` : ""})`;

export async function logIn(address: string | undefined, flags: LoginFlags): Promise<string> {
  const { url, token, ca } = await obtainEndpoint(address, flags);
  // Only a login that works replaces the stored one.
  const client = await Client.connect({ url, token, ca, label: "cli" });
  const me = await client.call("whoami", {}).finally(() => client.close());
  writeJson(loginFile("user"), { v: 1, url, token, ca } satisfies Login);
  return `Signed in to ${url} as ${describeUser(me)}. ${versionAdvice(me.broker) ?? ""}`.trim();
}

export function logOut(): string {
  if (!isThere(loginFile("user"))) return "No login is stored.";
  rmSync(loginFile("user"), { force: true });
  return "No login is stored now. Its token stays good until an admin revokes the user.";
}

async function obtainEndpoint(address: string | undefined, flags: LoginFlags): Promise<Endpoint> {
  const { url, token, ca } = givenEndpoint(flags);
  if (flags.join !== undefined)
    return { ca, ...openInvitation(flags.join), ...(flags.url && { url: flags.url }) };
  if (address !== undefined) {
    const broker = httpUrl(address);
    const before = readLogin("user");
    const knownCa =
      before && URL.parse(before.url)?.hostname === broker.hostname ? before.ca : undefined;
    return deviceFlow(checkPrivate(broker, flags), ca ?? knownCa);
  }
  if (url !== undefined && token !== undefined) return { url, token, ca };
  throw new BrokerError("INVALID_ARGUMENT", "Say which lab to sign in to.", {
    remedy: "Run `scopebus login https://LAB:7421`, or give --join, or --url with --token.",
  });
}

async function deviceFlow(broker: URL, ca: string | undefined): Promise<Endpoint> {
  const noLogin = (body: string): BrokerError => {
    const message = `${broker.origin} offers no login. It said: ${body.slice(0, 200)}`;
    const remedy = "Give the HTTP address of `scopebus up` or of `scopebus serve broker`.";
    return new BrokerError("SETUP_FAILED", message, { remedy });
  };
  const post = <S extends z.ZodType>(path: string, fields: Record<string, string>, schema: S) => {
    const form = { client_id: "scopebus", ...fields };
    return askFor(failure.or(schema), new URL(path, broker), { form, ca }, noLogin);
  };

  const codes = await post(loginPaths.begin, { device: hostname() }, begun);
  if ("error" in codes) throw refusal(codes);
  console.error(`Your code is ${codes.user_code}. Where you are signed in already, or an admin is, run

  scopebus approve ${codes.user_code}

or open ${codes.verification_uri}. Waiting...`);

  const form = { grant_type: DEVICE_GRANT, device_code: codes.device_code };
  let intervalMs = codes.interval * 1000;
  for (const endMs = Date.now() + codes.expires_in * 1000; Date.now() < endMs;) {
    await delay(intervalMs);
    const answer = await post(loginPaths.token, form, granted);
    if ("access_token" in answer) return { url: answer.nats_url, token: answer.access_token, ca };
    if (answer.error === "slow_down") intervalMs += 5_000;
    else if (answer.error !== "authorization_pending") throw refusal(answer);
  }
  throw refusal({ error: "expired_token" });
}

function refusal({ error, error_description }: z.infer<typeof failure>): BrokerError {
  const known = {
    access_denied: "The login was denied.",
    expired_token: "The code ran out before it was approved.",
  }[error];
  return new BrokerError(
    "UNAUTHENTICATED",
    known ?? error_description ?? `The login failed: ${error}.`,
    {
      remedy: "Run `scopebus login` again, or ask an admin for an invitation.",
    },
  );
}
