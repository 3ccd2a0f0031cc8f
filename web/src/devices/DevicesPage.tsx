import { useEffect, useState } from "preact/hooks";
import { t } from "../i18n";
import { Page } from "../ui/Page";
import { Machines } from "./Machines";
import { Phones } from "./Phones";
import { Telegram } from "./Telegram";

const LOOK_MS = 3000;

export function DevicesPage() {
  // No event tells of the bot's state or a link's, so they are looked at while this page is in sight.
  const [looks, setLooks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setLooks((count) => count + 1), LOOK_MS);
    return () => clearInterval(timer);
  }, []);
  return (
    <Page title={t().devices}>
      <Phones />
      <Telegram looks={looks} />
      <Machines looks={looks} />
    </Page>
  );
}
