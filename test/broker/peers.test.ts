import { deferred } from "../../protocols/runtime/async.js";
import { decodeReply } from "../../protocols/wire/calls.js";
import { encode } from "../../protocols/runtime/json.js";
import { limits } from "../../protocols/limits.js";
import { Peers } from "../../services/broker/calls/peers.js";

// The NATS client throws on such a message, where nothing would catch it.
test("an answer too large to publish is sent to the other broker as TOO_LARGE", async () => {
  const published = deferred<Uint8Array>();
  let deliver;
  const bus = {
    subscribe: (_subject, handle) => (deliver = handle),
    publish: (_subject, bytes) => published.resolve(bytes),
  };
  new Peers(bus as any, "one").answer("call", () => "x".repeat(limits.messageBytes));
  deliver({ data: encode(null), reply: "inbox" });
  await expect(published.promise.then(decodeReply).then(() => "sent")).rejects.toMatchObject({
    code: "TOO_LARGE",
  });
});
