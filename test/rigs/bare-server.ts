// A nats-server with JetStream and no accounts, for tests of the store itself.
import { Bus } from "../../protocols/transport/bus.js";
import { provideNatsServer } from "../../services/stack/nats/obtain.js";
import { Process } from "./cli.js";
import { TempFolder } from "./temp.js";

export async function startBareServer() {
  const temp = new TempFolder();
  const args = ["-js", "-a", "127.0.0.1", "-p", "-1", "-sd", temp.path];
  const server = new Process((await provideNatsServer()).path, args);
  const [, address] = await server.waitFor(/client connections on (\S+)[^]*Server is ready/);
  const url = `nats://${address}`;
  const bus = await Bus.connect({ url, jwt: "unchecked" });
  const stop = async () => {
    await bus.close();
    await server.stop();
    temp.remove();
  };
  return { url, bus, stop };
}

export type BareServer = Awaited<ReturnType<typeof startBareServer>>;
