// What must not reach the log, which is kept for good and which every viewer reads.

export const MASK = "[masked]";

const ENVIRONMENT_KEY = /^env(ironment)?(Variables|Vars)?$/i;

const SECRET_NAME =
  /secret|token|passw|passphrase|credential|private|cookie|api_?key|access_?key|authoriz|(^|[^a-z])(key|pass|pwd|pat|auth|dsn)([^a-z]|$)/i;

/** The shell's own variables, whose names only look secret. */
const PLAIN_NAME = /^(PWD|OLDPWD|SSH_AUTH_SOCK)$/;

const SECRET_VALUE =
  /:\/\/[^/\s:@]{0,200}:[^/\s@]{1,200}@|-----BEGIN [A-Z ]*PRIVATE KEY|^(gh[pousr]_|github_pat_|glpat-|sk-|xox[abp]-|AKIA|eyJ)[\w-]{12}|^Bearer \S|\b(password|pwd)=/i;

/** Every scopebus token begins with this header. Other JWTs may be what a user is debugging. */
const TOKEN = /eyJ0eXAiOiJKV1QiLCJhbGciOiJlZDI1NTE5LW5rZXkifQ\.[\w-]+(\.[\w-]+)?/g;

/** Text with every scopebus token in it masked, even one that was cut short. JSON stays JSON. */
export const maskTokens = (text: string): string => text.replace(TOKEN, MASK);

const isRecord = (json: unknown): json is Record<string, unknown> =>
  typeof json === "object" && json !== null && !Array.isArray(json);

const mapValues = (
  record: Record<string, unknown>,
  change: (key: string, value: unknown) => unknown,
): unknown =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(key, value)]));

function maskVariable(name: string, value: unknown): unknown {
  const secretName = SECRET_NAME.test(name) && !PLAIN_NAME.test(name);
  if (typeof value !== "string")
    return secretName && typeof value === "number" ? MASK : mask(value);
  return secretName || SECRET_VALUE.test(value) ? MASK : maskTokens(value);
}

/** Adapters take an environment as { NAME: value }, ["NAME=value"] or [{ name, value }]. */
function maskEnvironment(environment: unknown): unknown {
  if (isRecord(environment)) return mapValues(environment, maskVariable);
  if (!Array.isArray(environment)) return mask(environment);
  return environment.map((entry: unknown) => {
    if (isRecord(entry) && typeof entry.name === "string") {
      return { ...entry, value: maskVariable(entry.name, entry.value) };
    }
    const [, name, value] = (typeof entry === "string" && /^([^=]+)=(.*)$/s.exec(entry)) || [];
    return name === undefined ? mask(entry) : `${name}=${String(maskVariable(name, value))}`;
  });
}

function mask(json: unknown): unknown {
  if (typeof json === "string") return maskTokens(json);
  if (Array.isArray(json)) return json.map(mask);
  if (!isRecord(json)) return json;
  return mapValues(json, (key, value) => {
    if (ENVIRONMENT_KEY.test(key)) return maskEnvironment(value);
    return typeof value === "string" && SECRET_NAME.test(key) ? MASK : mask(value);
  });
}

/** A copy of an adapter's arguments or message, with all that looks secret in it masked. */
export const maskSecrets = <T>(json: T): T => mask(json) as T;
