import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import { connect, createServer, type AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export const portOf = (url: string) => Number(new URL(url).port);

export const jsonLines = (output: string) => output.trim().split("\n").map((line) => JSON.parse(line));

export const isListening = (port: number) =>
  new Promise<boolean>((resolve) => {
    const socket = connect(port, "127.0.0.1", () => (socket.destroy(), resolve(true)));
    socket.on("error", () => resolve(false));
  });

/** A connection to a server, which resolves `closed` when the server goes. */
export async function tether(port: number) {
  const socket = connect(port, "127.0.0.1").on("error", () => undefined);
  await once(socket, "data");
  return { closed: new Promise((resolve) => socket.resume().on("close", resolve)) };
}

export async function occupy(port = 0) {
  const server = createServer();
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { port: (server.address() as AddressInfo).port, release: () => server.close() };
}

/** Unlike `fetch`, this can set Host and be given a certificate authority. */
export async function request(url: string, { body, ...options }: https.RequestOptions & { body?: string } = {}) {
  const sent = (url.startsWith("https") ? https : http).request(url, { agent: false, ...options });
  const [response] = (await once(sent.end(body), "response")) as [http.IncomingMessage];
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

export const postForm = (url: string, form: Record<string, string>) =>
  request(url, { method: "POST", body: new URLSearchParams(form).toString() });

export const LOOP = "var total = 0;\nfor (var i = 0; i < 1000; i++) {\n  total += i;\n}\n";
