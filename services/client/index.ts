export { BrokerError, type ErrorCode } from "../../protocols/errors.js";
export type { Stop } from "../../protocols/model/debug.js";
export {
  operations,
  type Input,
  type OperationName,
  type Result,
} from "../../protocols/operations/index.js";
export type { Endpoint } from "../../protocols/wire/token.js";
export { Client, type CallOptions, type ClientOptions } from "./client.js";
export type { Watch, Watched, WatchOptions } from "./watch.js";
