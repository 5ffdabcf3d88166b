// The page at which a user approves a device's code. It acts only with the token that is typed in.
import type { Response } from "express";
import { BrokerError } from "../../../protocols/errors.js";
import { Client } from "../../client/index.js";
import type { GatewayOptions } from "../../http/gateway.js";
import { answerCode } from "./device-flow.js";

type Server = Pick<GatewayOptions, "url" | "ca">;

const FORM = `<p>Approve only a code that <code>scopebus login</code> shows on a machine of your own.
That machine gets all of your rights.</p>
<form method="post">
  <label>Code <input name="code" required autofocus autocomplete="off" placeholder="BCDF-GHJK"></label>
  <label>Your token <input name="token" type="password" required></label>
  <button name="verdict" value="approve">Approve</button>
  <button name="verdict" value="deny">Deny</button>
</form>`;

const notice = (text: string): string =>
  `<p role="status"><b>${text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</b></p>`;

export const sendForm = (response: Response): void => send(response, FORM);

export async function decideLogin(
  server: Server,
  form: URLSearchParams,
  response: Response,
): Promise<void> {
  try {
    send(response, notice(await decide(server, form)));
  } catch (thrown) {
    const { message, remedy } = BrokerError.from(thrown);
    send(response.status(400), notice(`${message} ${remedy}`) + FORM);
  }
}

async function decide({ url, ca }: Server, form: URLSearchParams): Promise<string> {
  const field = (name: string): string => form.get(name)?.trim() ?? "";
  const client = await Client.connect({ url, ca, token: field("token"), label: "login-page" });
  const deny = field("verdict") !== "approve";
  return answerCode(client, field("code"), { deny }).finally(() => client.close());
}

function send(response: Response, content: string): void {
  response.set(
    "content-security-policy",
    "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'",
  );
  response.send(`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<title>Sign in a device - scopebus</title>
<style>
  :root { color-scheme: light dark; font: 16px/1.5 system-ui }
  body { max-width: 28rem; margin: 4rem auto; padding: 0 1rem }
  input { display: block; box-sizing: border-box; width: 100%; margin-bottom: 1rem }
  input, button { font: inherit; padding: 0.4rem 0.8rem }
</style>
<h1>Sign in a device</h1>
${content}
</html>`);
}
