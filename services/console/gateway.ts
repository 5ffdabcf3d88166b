// The console's HTTP side: it serves the page, and makes the page's calls as the signed-in user.
import type { IncomingMessage, ServerResponse } from "node:http";
import { z } from "zod";
import { BrokerError } from "../../protocols/errors.js";
import { randomId, sessionId } from "../../protocols/ids.js";
import { roleAllows } from "../../protocols/model/access.js";
import { operations } from "../../protocols/operations/index.js";
import type { Client } from "../client/index.js";
import type { HttpService } from "../http/gateway.js";
import { Assets } from "./assets.js";
import { ClientPool } from "./client-pool.js";
import { forget, recall, remember, type Credential } from "./cookie.js";
import { Feed } from "./feed.js";
import * as http from "./http.js";
import type { ConsoleOptions } from "./index.js";
import { feedLab } from "./lab-feed.js";
import { signInLinks } from "./links.js";
import type { Account } from "./messages.js";
import { feedSession, sessionFeedRequest } from "./session-feed.js";
import { describeSetup } from "./setup.js";
import { download, upload } from "./transfers.js";

/** Gives the body of the answer, unless it has answered itself. */
type Answer = Promise<object | undefined>;
type Route = (exchange: http.Exchange) => Answer;

const token = z.string().trim().max(2500);
const signInRequest = z.union([z.object({ code: z.string() }), z.object({ token })]);
const linkRequest = z.object({ token, sessionId: sessionId.optional() });
const callRequest = z.object({ operation: z.string().max(100), args: z.unknown().optional() });

export class ConsoleGateway implements HttpService {
  readonly #options: ConsoleOptions;
  readonly #connections: ClientPool;
  readonly #assets = new Assets();

  readonly #routes: Record<string, Route> = {
    "/api/link": (exchange) => this.#link(exchange),
    "/api/sign-in": (exchange) => this.#signIn(exchange),
    "/api/sign-out": this.#signedIn(async (exchange) => (forget(exchange), {})),
    "/api/account": this.#signedIn((_exchange, client) => accountOf(client)),
    "/api/setup": this.#signedIn((exchange) => describeSetup(exchange, this.#options.mcpPath)),
    "/api/upload": this.#signedIn(upload),
    "/api/download": this.#signedIn(download),
    "/api/call": this.#signedIn(async ({ request, signal }, client) => {
      const { operation, args } = await http.readJson(request, callRequest);
      return client.callByName(operation, args, { signal });
    }),
    "/api/feed/lab": this.#signedIn((exchange, client) =>
      Feed.run(exchange, client, (feed) => feedLab(feed, client)),
    ),
    "/api/feed/session": this.#signedIn(async (exchange, client) => {
      const wanted = await http.readJson(exchange.request, sessionFeedRequest);
      return Feed.run(exchange, client, (feed) => feedSession(feed, client, wanted));
    }),
  };

  constructor(options: ConsoleOptions) {
    this.#options = options;
    this.#connections = new ClientPool(options);
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<boolean> {
    const url = http.urlOf(request);
    if (!url) return false;
    const gone = new AbortController();
    const exchange = { request, response, url, signal: gone.signal };
    const route = this.#routes[url.pathname];
    if (!route) return this.#assets.serve(exchange);

    response.setHeaders(http.SAFE_HEADERS).once("close", () => gone.abort());
    try {
      http.checkSameSite(request);
      const body = await route(exchange);
      if (body) http.sendJson(response, body);
    } catch (thrown) {
      if (!gone.signal.aborted) this.#refuse(exchange, BrokerError.from(thrown));
    }
    return true;
  }

  close(): Promise<void> {
    return this.#connections.close();
  }

  #refuse({ response, url }: http.Exchange, error: BrokerError): void {
    if (error.code === "INTERNAL") {
      const fields = { err: error.cause ?? error, path: url.pathname };
      this.#options.logger.error(fields, "a console request failed");
    }
    if (response.headersSent) response.destroy();
    else http.sendError(response, error);
  }

  #signedIn(work: (exchange: http.Exchange, client: Client) => Answer): Route {
    return (exchange) =>
      this.#connections.use(recall(exchange), (client) => work(exchange, client));
  }

  async #link({ request }: http.Exchange): Answer {
    const { token, sessionId } = await http.readJson(request, linkRequest);
    await this.#prove({ token, label: "console" });
    return { path: signInLinks.issue(token, sessionId) };
  }

  async #signIn(exchange: http.Exchange): Answer {
    const given = await http.readJson(exchange.request, signInRequest);
    const token = "code" in given ? signInLinks.redeem(given.code) : given.token;
    // A label of its own, so that two browsers of one user do not share control of a session.
    const credential = { token, label: `console-${randomId(4)}` };
    await this.#prove(credential);
    return { key: remember(exchange, credential) };
  }

  #prove(credential: Credential): Promise<Account> {
    return this.#connections.use(credential, accountOf);
  }
}

async function accountOf(client: Client): Promise<Account> {
  const me = await client.call("whoami", {});
  const may = operations.filter(({ role }) => roleAllows(me.role, role)).map(({ name }) => name);
  return { ...me, client: client.id, may };
}
