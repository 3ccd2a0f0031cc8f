import { FlaskConical, KeyRound, TriangleAlert, Unplug } from "lucide-preact";
import { useErrorBoundary } from "preact/hooks";
import { isRemote, token } from "../api/client";
import { isDemo, loaded } from "../api/state";
import { disconnected } from "../api/stream";
import { Pairing } from "../devices/Pairing";
import { t } from "../i18n";
import { Button } from "../ui/Button";
import { dialog } from "../ui/Dialog";
import { Empty, withCode } from "../ui/Empty";
import { route } from "../ui/route";
import { Toasts } from "../ui/toasts";
import { PAGES, type PageEntry } from "./pages";
import { Sidebar, Tabs } from "./Sidebar";

export function App() {
  if (!token.value) {
    return (
      <main>{isRemote ? <Pairing /> : <Empty icon={KeyRound} title={t().signedOut} text={t().signedOutHelp} />}</main>
    );
  }
  const page = PAGES.find(({ name }) => name === route.value.page) ?? PAGES[0];
  return (
    <>
      <Sidebar current={page} />
      <main>
        {isDemo.value && (
          <p class="banner violet">
            <FlaskConical /> {t().demo}
          </p>
        )}
        {disconnected.value && (
          <p class="banner red" role="alert">
            <Unplug /> <span>{withCode(t().disconnected)}</span>
          </p>
        )}
        <Tabs current={page} />
        {loaded.value ? <Guarded key={page.name} page={page} /> : <p class="empty waits">{t().loading}</p>}
      </main>
      {dialog.value}
      <Toasts />
    </>
  );
}

function Guarded({ page }: { page: PageEntry }) {
  const [fault, retry] = useErrorBoundary(reportError) as [unknown, () => void];
  if (!fault) return <page.View />;
  return (
    <Empty icon={TriangleAlert} title={t().fault} text={String(fault)}>
      <Button title={t().retry} run={retry} />
    </Empty>
  );
}
