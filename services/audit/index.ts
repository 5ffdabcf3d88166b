export { AuditService, type AuditOptions } from "./service.js";
export { newSigningKey, PublicKey, SigningKey } from "./signing.js";
export { verifyCopy } from "./verify.js";
