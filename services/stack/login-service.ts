// The HTTP side of the device flow (RFC 8628). It is served beside the broker, which holds the codes.
import type { IncomingMessage, ServerResponse } from "node:http";
import { BrokerError, hasCode } from "../../protocols/errors.js";
import type { DeviceLogins } from "../broker/index.js";
import type { GatewayOptions, HttpService } from "../http/gateway.js";
import { pathOf } from "../http/server.js";
import { readBody } from "../http/request.js";
import { approvalPage } from "./login-page.js";

export const DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code";
export const loginPaths = { begin: "/login/device", token: "/login/token", page: "/login" };

export interface LoginServiceOptions extends Pick<GatewayOptions, "url" | "ca"> {
  logins: DeviceLogins;
  /** How other machines reach NATS. By default, by the name that they called us. */
  publicUrl?: string | undefined;
}

type Answer = [status: number, body: object];

export const loginService = (options: LoginServiceOptions): HttpService => ({
  async handle(request, response) {
    const path = pathOf(request);
    if (!Object.values(loginPaths).includes(path)) return false;
    if (path === loginPaths.page) {
      await approvalPage(options, request, response);
    } else {
      sendJson(response, await answer(options, request).catch(asOAuthError));
    }
    return true;
  },
  close: () => Promise.resolve(),
});

async function answer(options: LoginServiceOptions, request: IncomingMessage): Promise<Answer> {
  if (request.method !== "POST") return [405, { error: "invalid_request" }];
  const form = new URLSearchParams(await readBody(request));
  const here = new URL(
    `${"encrypted" in request.socket ? "https" : "http"}://${request.headers.host}`,
  );
  if (pathOf(request) === loginPaths.token) return poll(options, form, here);

  // An approver is shown this, so it must not be able to draw on their terminal.
  const device = (form.get("device") ?? "unnamed").replace(/[^\p{L}\p{N} ._-]/gu, "").slice(0, 64);
  const codes = options.logins.begin({ device, address: request.socket.remoteAddress ?? "" });
  const page = new URL(loginPaths.page, here).href;
  return [
    200,
    {
      device_code: codes.deviceCode,
      user_code: codes.userCode,
      verification_uri: page,
      expires_in: codes.expiresInS,
      interval: codes.intervalS,
    },
  ];
}

function poll(
  { logins, url, publicUrl }: LoginServiceOptions,
  form: URLSearchParams,
  here: URL,
): Answer {
  if (form.get("grant_type") !== DEVICE_GRANT) return [400, { error: "unsupported_grant_type" }];
  const deviceCode = form.get("device_code");
  if (deviceCode === null) return [400, { error: "invalid_request" }];
  const outcome = logins.poll(deviceCode);
  if ("error" in outcome) return [400, outcome];
  const natsUrl = publicUrl ?? url.replace(/\/\/.*:(\d+)$/, `//${here.hostname}:$1`);
  return [200, { access_token: outcome.token, token_type: "Bearer", nats_url: natsUrl }];
}

function asOAuthError(thrown: unknown): Answer {
  if (!(thrown instanceof BrokerError)) throw thrown;
  const error_description = `${thrown.message} ${thrown.remedy}`;
  return hasCode(thrown, "RATE_LIMITED")
    ? [429, { error: "temporarily_unavailable", error_description }]
    : [400, { error: "invalid_request", error_description }];
}

function sendJson(response: ServerResponse, [status, body]: Answer): void {
  response.writeHead(status, { "content-type": "application/json", "cache-control": "no-store" });
  response.end(JSON.stringify(body));
}
