import type { Logger } from "../../protocols/runtime/logger.js";
import type { AuditService } from "../audit/index.js";
import { inHome, privateFolder } from "./home.js";
import { readSigningKey, readToken } from "./keys.js";

/** Starts the audit service on this home's keys and folder. */
export async function startAudit(server: {
  url: string;
  ca?: string | undefined;
  logger: Logger;
}): Promise<AuditService> {
  const { AuditService } = await import("../audit/index.js");
  const { url, ca, logger } = server;
  const keys = { token: readToken("audit"), signingKey: readSigningKey() };
  return AuditService.start({ url, ca, logger, ...keys, folder: privateFolder(inHome("audit")) });
}
