export { AuditService, type AuditOptions } from "./service.js";
export { newSigningKey, PublicKey, SigningKey } from "../../protocols/runtime/signing.js";
export { verifyCopy } from "./verify.js";
