import { Command, Ellipsis, Keyboard, Languages, Plus, SunMoon } from "lucide-preact";
import { Fragment } from "preact";
import { t } from "../i18n";
import { openStart } from "../sessions/Start";
import { Button } from "../ui/Button";
import { useCommands } from "../ui/commands";
import { closeDialog, Dialog, dialog } from "../ui/Dialog";
import { go, href } from "../ui/route";
import { PAGES, type PageEntry } from "./pages";
import { openPalette } from "./palette";
import { chooseLanguage, chooseTheme } from "./preferences";
import { openShortcuts } from "./Shortcuts";
import { Switches } from "./Switches";

export function Sidebar({ current }: { current: PageEntry }) {
  useCommands(
    PAGES.map(({ name, title, icon, key }) => ({
      title: t().goTo(title()),
      icon,
      keys: [`g ${key}`],
      run: () => go(name),
    })),
  );
  const section = PAGES.find(({ name }) => name === (current.under ?? current.name));
  const listed = PAGES.filter((page) => !page.under && (page === current || !page.unlisted?.()));
  return (
    <nav aria-label={t().pages}>
      <p class="brand">
        <img src="/assets/icon.svg" alt="" /> Jarvis
      </p>
      {listed.map((page, at) => (
        <Fragment key={page.name}>
          {page.group && page.group !== listed[at - 1]?.group && <p class="group">{t().groups[page.group]}</p>}
          <PageLink page={page} current={page === section} />
        </Fragment>
      ))}
      <button type="button" class="button quiet more" aria-current={section?.minor && "page"} onClick={openMore}>
        <Ellipsis /> {t().more}
      </button>
      <hr />
      <Button title={t().commands} keys={["mod+k"]} icon={Command} look="quiet" keysOnly run={openPalette} />
      <Button title={t().newSession} keys={["n"]} icon={Plus} look="quiet" minor run={openStart} />
      <Switches />
      <div class="foot">
        <Button title={t().theme} icon={SunMoon} look="quiet square" run={chooseTheme} />
        <Button title={t().language} icon={Languages} look="quiet square" run={chooseLanguage} />
        <Button title={t().shortcuts} keys={["?"]} icon={Keyboard} look="quiet square" run={openShortcuts} />
      </div>
    </nav>
  );
}

/** The pages that a phone's bar has no room for. */
function openMore(): void {
  dialog.value = (
    <Dialog title={t().more}>
      <div class="places">
        {PAGES.filter((page) => page.minor).map((page) => (
          <a class="button quiet" href={href(page.name)} onClick={closeDialog}>
            <page.icon /> {page.title()}
          </a>
        ))}
      </div>
    </Dialog>
  );
}

/** A page and those under it. */
export function Tabs({ current }: { current: PageEntry }) {
  const tabs = PAGES.filter((page) => (page.under ?? page.name) === (current.under ?? current.name));
  if (tabs.length < 2) return null;
  return (
    <div class="tabs">
      {tabs.map((page) => (
        <a
          class="button quiet"
          href={href(page.name)}
          aria-current={page === current && "page"}
          title={`G ${page.key.toUpperCase()}`}
        >
          <page.icon /> {(page.tab ?? page.title)()}
        </a>
      ))}
    </div>
  );
}

function PageLink({ page, current }: { page: PageEntry; current: boolean }) {
  const count = page.count?.();
  return (
    <a class={`button quiet ${page.minor ? "minor" : ""}`} href={href(page.name)} aria-current={current && "page"}>
      <page.icon /> {page.title()} {!!count && <span class="count">{count}</span>}
    </a>
  );
}
