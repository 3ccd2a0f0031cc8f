import { signal } from "@preact/signals";
import { TriangleAlert } from "lucide-preact";
import type { ComponentType } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { disconnected } from "../api/stream";
import { t } from "../i18n";
import { Button } from "./Button";
import { Empty } from "./Empty";

/** A component whose code is fetched when it is first shown. */
export function lazy<Props extends object = {}>(load: () => Promise<ComponentType<Props>>): ComponentType<Props> {
  const state = signal<{ View?: ComponentType<Props>; failed?: boolean }>({});
  return function Lazy(props) {
    const { View, failed } = state.value;
    useLayoutEffect(() => {
      load().then(
        (View) => (state.value = { View }),
        () => (state.value = { failed: true }),
      );
    }, []);
    if (View) return <View {...props} />;
    if (!failed) return <p class="empty waits">{t().loading}</p>;
    // A browser does not fetch a module twice, and after an upgrade the old one is gone.
    return (
      <Empty icon={TriangleAlert} title={t().notLoaded}>
        <Button title={t().retry} paused={disconnected.value} run={() => location.reload()} />
      </Empty>
    );
  };
}
