import type { VNode } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { AuditView } from "../audit/audit-view.js";
import { LabView } from "../lab/lab-view.js";
import { signIn } from "../lib/account.js";
import { Failure } from "../lib/api.js";
import { outage } from "../lib/feed.js";
import { route } from "../lib/route.js";
import { useStore } from "../lib/store.js";
import { NoSession, SessionView } from "../session/session-view.js";
import { Icon } from "../ui/icons.js";
import { Notices } from "../ui/notices.js";
import { Loading, Trouble } from "../ui/states.js";
import { WaveformView } from "../waveform/waveform-view.js";
import { DropZone } from "./drop-zone.js";
import { SignInView } from "./sign-in.js";
import { TopBar } from "./top-bar.js";

export function App(): VNode {
  const now = useStore(signIn);
  const url = useStore(route);
  if (now.state === "out") return <SignInView why={now.why} />;
  if (now.state === "checking") return <Loading what="Signing in" />;
  if (now.state === "offline") return <Trouble failure={now.why} />;
  return (
    <div class="app">
      <TopBar url={url} />
      <OutageBanner />
      <main>
        <View key={url.pathname} url={url} />
      </main>
      <DropZone />
      <Notices />
    </div>
  );
}

function View({ url: { pathname, searchParams: query } }: { url: URL }): VNode {
  const [fault, reset] = useErrorBoundary() as [unknown, () => void];
  if (fault) return <Trouble failure={Failure.from(fault)} retry={reset} />;
  const [, view, id] = pathname.split("/");
  if (view === "waveform") return <WaveformView query={query} />;
  if (view === "audit") return <AuditView query={query} />;
  if (view !== "sessions") return <LabView />;
  return id ? <SessionView id={decodeURIComponent(id)} at={query.get("at")} /> : <NoSession />;
}

function OutageBanner(): VNode | null {
  const failure = useStore(outage);
  if (!failure) return null;
  return (
    <div class="outage" role="alert">
      <Icon name="alert" />
      <strong>Offline.</strong>
      {failure.message} This is the last known state; it catches up when the link is back.
    </div>
  );
}
