/**
 * Subjects of the EDGE account. The server lets NAME publish only on `in.NAME.>` and subscribe
 * only on `out.NAME.>`, so the second token of an `in` subject is proof of who sent it.
 */
export const edge = {
  call: (user: string) => `in.${user}.call`,
  cancel: (user: string) => `in.${user}.cancel`,
  report: (bench: string) => `in.${bench}.report`,
  file: (sender: string) => `in.${sender}.file`,
  /**
   * The reply subject of a command. The server answers there to say that nobody listens, and the
   * bench answers there a question about the past.
   */
  commandReply: (bench: string, broker: string, id: string) => `in.${bench}.re.${broker}.${id}`,

  inbox: (sender: string) => `out.${sender}.re`,
  command: (bench: string) => `out.${bench}.cmd`,
  progress: (user: string, callId: string) => `out.${user}.progress.${callId}`,
  events: (user: string, logSubject: string) => `out.${user}.ev.${logSubject}`,
} as const;

export const senderOf = (subject: string): string => subject.split(".")[1] ?? "";

/** Subjects of the event log, in the CORE account. Each is a hash chain of its own. */
export const log = {
  all: "log.>",
  session: (id: string) => `log.session.${id}`,
  bench: (bench: string) => `log.bench.${bench}`,
  client: (client: string) => `log.client.${client.replace("/", ".")}`,
  access: "log.access",
  /** What belongs to no session or bench: other refusals, and retention. */
  system: "log.system",
} as const;

/** Subjects on which brokers speak to each other, in the CORE account. */
export const peer = (broker: string, topic: string): string => `broker.${broker}.${topic}`;

/** The server announces here, without the body, each message that it has stored on `subject`. */
export const stored = (subject: string): string => `stored.${subject}`;
