import { once } from "node:events";
import { readFileSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { connect, createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Bus } from "../../protocols/transport/bus.js";

export const portOf = (url: string) => Number(new URL(url).port);

export const jsonLines = (output: string) =>
  output
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

export const isListening = (port: number) =>
  new Promise<boolean>((resolve) => {
    const socket = connect(port, "127.0.0.1", () => (socket.destroy(), resolve(true)));
    socket.on("error", () => resolve(false));
  });

/** `gone` resolves when the nats-server of this home goes. It is not a user's connection. */
export async function watchServer(home: string) {
  const read = (file: string) => readFileSync(join(home, file), "utf8");
  const url = JSON.parse(read("discovery.json")).natsUrl;
  const bus = await Bus.connect({ url, jwt: read("keys/audit/token") });
  return { gone: new Promise((resolve) => bus.onLink(resolve)).then(() => bus.close()) };
}

export async function occupy(port = 0) {
  const server = createServer();
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { port: (server.address() as AddressInfo).port, release: () => server.close() };
}

/** Unlike `fetch`, this can set Host and be given a certificate authority. */
export async function request(
  url: string,
  { body, ...options }: https.RequestOptions & { body?: string } = {},
) {
  const sent = (url.startsWith("https") ? https : http).request(url, { agent: false, ...options });
  const [response] = (await once(sent.end(body), "response")) as [http.IncomingMessage];
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

export const postForm = (url: string, form: Record<string, string>) =>
  request(url, { method: "POST", body: new URLSearchParams(form).toString() });

export const LOOP = "var total = 0;\nfor (var i = 0; i < 1000; i++) {\n  total += i;\n}\n";
