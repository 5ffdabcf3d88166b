// Where a service listens, and by which names it is called.
import { isIPv6 } from "node:net";

export interface Tls {
  certFile: string;
  keyFile: string;
  cert: string;
  key: string;
}

export interface Exposure {
  host: string;
  tls: Tls | undefined;
  /** The name to print for others to use. */
  publicName: string;
  /** Whether a request that calls us by this name is meant for us. */
  answersTo(name: string): boolean;
}

export const isLoopback = (host: string): boolean =>
  /^(localhost|(::ffff:)?127(\.\d+){3}|::1|\[::1\])$/.test(host);

export const isEveryAddress = (host: string): boolean => host === "0.0.0.0" || host === "::";

export const hostAndPort = (host: string, port: number): string =>
  `${isIPv6(host) ? `[${host}]` : host}:${port}`;

export function urlOf(
  protocol: "nats" | "http",
  { tls }: Exposure,
  name: string,
  port: number,
): string {
  const secure = protocol === "nats" ? "tls" : "https";
  return `${tls ? secure : protocol}://${hostAndPort(name, port)}`;
}
