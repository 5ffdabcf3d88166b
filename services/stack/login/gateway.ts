// The HTTP side of the device flow (RFC 8628). It is served beside the broker, which holds the codes.
import express, { Router, type Request, type Response } from "express";
import type { BrokerError } from "../../../protocols/errors.js";
import { KiB } from "../../../protocols/limits.js";
import type { DeviceLogins } from "../../broker/index.js";
import { answerErrors, statusOf } from "../../http/errors.js";
import type { GatewayOptions, HttpGateway } from "../../http/gateway.js";
import { DEVICE_GRANT, loginPaths } from "./device-flow.js";
import { decideLogin, sendForm } from "./page.js";

export interface LoginOptions extends GatewayOptions {
  logins: DeviceLogins;
  /** How other machines reach NATS. By default, by the name that they called us. */
  publicUrl?: string | undefined;
}

const readForm = express.text({ type: () => true, limit: 64 * KiB, inflate: false });

const formOf = (request: Request): URLSearchParams =>
  new URLSearchParams(request.body as string | undefined);

const originOf = ({ protocol, host }: Request): URL => new URL(`${protocol}://${host}`);

export function loginGateway(options: LoginOptions): HttpGateway {
  const router = Router()
    .get(loginPaths.page, (_request, response) => sendForm(response))
    .post(loginPaths.page, readForm, (request, response) =>
      decideLogin(options, formOf(request), response),
    )
    .post(loginPaths.begin, readForm, (request, response) => response.json(begin(options, request)))
    .post(loginPaths.token, readForm, (request, response) => {
      const answer = poll(options, request);
      response.status("error" in answer ? 400 : 200).json(answer);
    })
    .all([loginPaths.begin, loginPaths.token], (_request, response) =>
      response.status(405).json({ error: "invalid_request" }),
    )
    .use(answerErrors(options.logger, refuse));
  return { router };
}

function begin({ logins }: LoginOptions, request: Request): object {
  // An approver is shown the device's name, so it must not be able to draw on their terminal.
  const device = (formOf(request).get("device") ?? "unnamed")
    .replace(/[^\p{L}\p{N} ._-]/gu, "")
    .slice(0, 64);
  const codes = logins.begin({ device, address: request.socket.remoteAddress ?? "" });
  return {
    device_code: codes.deviceCode,
    user_code: codes.userCode,
    verification_uri: new URL(loginPaths.page, originOf(request)).href,
    expires_in: codes.expiresInS,
    interval: codes.intervalS,
  };
}

function poll({ logins, url, publicUrl }: LoginOptions, request: Request): object {
  const form = formOf(request);
  if (form.get("grant_type") !== DEVICE_GRANT) return { error: "unsupported_grant_type" };
  const deviceCode = form.get("device_code");
  if (deviceCode === null) return { error: "invalid_request" };
  const outcome = logins.poll(deviceCode);
  if ("error" in outcome) return outcome;
  const natsUrl = publicUrl ?? url.replace(/\/\/.*:(\d+)$/, `//${originOf(request).hostname}:$1`);
  return { access_token: outcome.token, token_type: "Bearer", nats_url: natsUrl };
}

/** OAuth gives whatever is wrong with a request the status 400. */
function refuse(why: BrokerError, response: Response): void {
  const mayPass = ["RATE_LIMITED", "INTERNAL"].includes(why.code);
  response.status(mayPass ? statusOf(why, 500) : 400).json({
    error: mayPass ? "temporarily_unavailable" : "invalid_request",
    error_description: `${why.message} ${why.remedy}`,
  });
}
