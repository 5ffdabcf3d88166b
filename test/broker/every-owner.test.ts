import { askEveryOwner } from "../../services/broker/benches/handlers/every-owner.js";

test("a bench is found when it has passed between two other brokers that both live", async () => {
  let known = "former";
  const answers = { former: [], current: [["rig", ["its session"]]] };
  const parts: any = {
    access: { benches: () => ["rig"] },
    peers: { answer: () => undefined, ask: async (broker) => answers[broker] },
    benches: {
      owned: [],
      owner: async () => known,
      log: async () => ({ journal: { refresh: async () => (known = "current") } }),
    },
  };
  expect(await askEveryOwner(parts, "sessions", () => [])(1000)).toEqual(["its session"]);
});
