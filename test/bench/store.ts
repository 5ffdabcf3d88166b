import { readFileSync } from "node:fs";
import { join } from "node:path";
import { connect, jwtAuthenticator } from "nats";
import type { Stack } from "../rigs/stack.js";

/** The token with which the stack's broker reaches JetStream. */
export const storeToken = ({ home }: Stack): string =>
  JSON.parse(readFileSync(join(home, "keys/broker/credentials.json"), "utf8")).tokens.core;

export const connectToStore = (stack: Stack) =>
  connect({
    servers: stack.discovery.natsUrl,
    authenticator: jwtAuthenticator(storeToken(stack)),
    noAsyncTraces: true,
  });
