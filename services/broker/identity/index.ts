import type { LabKeys, Trust } from "./keys.js";

export { Access } from "./access.js";
export { brokerCredentials, connectAccounts, type BrokerCredentials } from "./accounts.js";
export type { DeviceLogins } from "./logins.js";
export type { LabKeys, Trust };

export const createLabKeys = async (): Promise<LabKeys> =>
  (await import("./keys.js")).createLabKeys();
