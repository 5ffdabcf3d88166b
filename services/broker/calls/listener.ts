// Everything that reaches the broker from users and benches comes in here.
import {
  callMessage,
  encodeFailure,
  encodeReply,
  encodeResult,
  type CallMessage,
} from "../../../protocols/wire/calls.js";
import { BrokerError, hasCode } from "../../../protocols/errors.js";
import { decodeFileRequest, frame, unframe } from "../../../protocols/wire/file-transfer.js";
import { clientId } from "../../../protocols/ids.js";
import { decodeAs } from "../../../protocols/runtime/json.js";
import { checkSize, limits } from "../../../protocols/limits.js";
import { reportBatch } from "../../../protocols/wire/link.js";
import type { Principal } from "../../../protocols/model/access.js";
import { operationNamed, parseArgs } from "../../../protocols/operations/index.js";
import { edge, senderOf } from "../../../protocols/wire/subjects.js";
import type { Bus } from "../../../protocols/transport/bus.js";
import { CALL_PROTOCOL, compatibility } from "../../../protocols/wire/versions.js";
import { authorize, checkRole, type CallTargetResolver } from "./authorize.js";
import type { Benches } from "../benches/benches.js";
import type { Caller } from "./call.js";
import { checkAttached } from "../store/files/calls.js";
import type { FileStore } from "../store/files/store.js";
import type { Access } from "../identity/index.js";
import type { InFlight } from "./in-flight.js";
import type { Attempt, LogRefusal } from "./refusals.js";
import type { Router } from "./router.js";

export interface ListenerNeeds {
  edge: Bus;
  access: Access;
  benches: Benches;
  store: FileStore;
  targets: CallTargetResolver;
  router: Router;
  inFlight: InFlight;
  logRefusal: LogRefusal;
}

/** Gives the reply, or undefined to leave the answering to another broker. */
type Serve = (
  needs: ListenerNeeds,
  sender: string,
  data: Uint8Array,
  reply: string,
) => Promise<Uint8Array | undefined>;

const ANY_BROKER = "brokers";

/** Returns the function that stops listening. */
export function listenForCalls(needs: ListenerNeeds): () => void {
  const listen = (subject: string, serve: Serve, queue?: string): (() => void) =>
    needs.edge.subscribe(
      subject,
      ({ subject: arrived, data, reply }) => {
        const sender = senderOf(arrived);
        // The server does not hold a reply subject to the sender's permissions. Unchecked,
        // our answer could be steered to another user, or to a bench as a command.
        if (!reply?.startsWith(`${edge.inbox(sender)}.`)) return;
        void serve(needs, sender, data, reply)
          .catch(encodeFailure)
          .then((bytes) => bytes && needs.edge.publish(reply, bytes));
      },
      queue,
    );
  const stops = [
    listen(edge.call("*"), serveCall, ANY_BROKER),
    listen(edge.file("*"), serveFile, ANY_BROKER),
    // Every broker hears every report: the owner gets them in order, and the rest can tell that
    // a bench is there whose owner is not.
    listen(edge.report("*"), serveReports),
  ];
  return () => stops.forEach((stop) => stop());
}

const wrongKind = ({ name, kind }: Principal): BrokerError =>
  new BrokerError("FORBIDDEN", `The token of ${name} is a ${kind}'s.`, {
    remedy:
      "A worker needs a token from `scopebus bench add`; a client, one from `scopebus user add`.",
  });

const serveCall: Serve = async (needs, user, data, reply) => {
  const attempt: Attempt = { operation: "", author: { actor: user } };
  try {
    checkSize("The call", data.length, limits.callBytes, "Send large content with file_put.");
    const message = decodeAs(callMessage, data);
    const client = clientId(user, message.label);
    Object.assign(attempt, { operation: message.operation, author: { actor: user, client } });

    const principal = await needs.access.require(user);
    if (principal.kind !== "user") throw wrongKind(principal);
    checkProtocol(message.protocol);
    const caller = { user, client, role: principal.role, benches: principal.benches };
    return encodeReply(await admitAndRun(needs, caller, { ...message, reply }, attempt));
  } catch (error) {
    await needs.logRefusal(attempt, error);
    // A revocation cancels its user's calls, and they are to be told that it was that.
    if (hasCode(error, "CANCELLED")) await needs.access.require(user);
    throw error;
  }
};

async function admitAndRun(
  { targets, inFlight, router, store }: ListenerNeeds,
  caller: Caller,
  { id, attached = { files: {} }, reply, ...message }: CallMessage & { reply: string },
  attempt: Attempt,
): Promise<unknown> {
  const operation = operationNamed(message.operation);
  // Before anything else, so that someone who may never call it learns nothing by trying.
  checkRole(caller, operation.replayRole ?? operation.role, operation.name);
  const args = parseArgs(operation, message.args);
  const target = await targets.resolve(caller, operation, args);
  Object.assign(attempt, target);
  authorize(caller, operation, target);
  await checkAttached(store, caller, attached);
  return inFlight.run({ id, operation, caller, attached, reply, ...target }, (call) =>
    router.run(call, args),
  );
}

function checkProtocol(theirs: string): void {
  if (compatibility(CALL_PROTOCOL, theirs) !== "fatal") return;
  const older = parseFloat(theirs) < parseFloat(CALL_PROTOCOL) ? "client" : "broker";
  const message = `The client speaks protocol ${theirs}, and the broker ${CALL_PROTOCOL}.`;
  throw new BrokerError("VERSION_MISMATCH", message, {
    remedy: `Upgrade scopebus on the ${older}.`,
  });
}

const serveFile: Serve = async ({ store }, sender, data) => {
  const { head, body } = unframe(data);
  const answer = await store.channel(sender)(decodeFileRequest(head), body);
  return frame(encodeResult(answer.result), answer.body);
};

const serveReports: Serve = async ({ access, benches }, name, data) => {
  let bench = access.principal(name) && benches.ours(name);
  if (!bench) {
    const principal = await access.require(name);
    if (principal.kind !== "bench") throw wrongKind(principal);
    const owner = await benches.owner(name);
    if (typeof owner === "string") return undefined;
    bench = owner;
  }
  return encodeResult(await bench.intake.receive(decodeAs(reportBatch, data)));
};
