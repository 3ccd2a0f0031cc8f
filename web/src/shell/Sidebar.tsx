import { Command, Keyboard, Languages, Plus, SunMoon } from "lucide-preact";
import { t } from "../i18n";
import { openStart } from "../sessions/Start";
import { Button } from "../ui/Button";
import { useCommands } from "../ui/commands";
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
  return (
    <nav aria-label={t().pages}>
      <p class="brand">
        <img src="/assets/icon.svg" alt="" /> Jarvis
      </p>
      {PAGES.filter((page) => page === current || !page.unlisted?.()).map((page) => (
        <PageLink key={page.name} page={page} current={page === current} />
      ))}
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

function PageLink({ page, current }: { page: PageEntry; current: boolean }) {
  const count = page.count?.();
  return (
    <a class={`button quiet ${page.minor ? "minor" : ""}`} href={href(page.name)} aria-current={current && "page"}>
      <page.icon /> {page.title()} {!!count && <span class="count">{count}</span>}
    </a>
  );
}
