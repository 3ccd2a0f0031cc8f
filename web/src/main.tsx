import { render } from "preact";
import { signIn } from "./api/client";
import { onEvent } from "./api/state";
import { followEvents } from "./api/stream";
import { App } from "./shell/App";
import { dressDocument } from "./shell/preferences";
import "./styles/index.css";
import { listenToKeys } from "./ui/keys";
import { toast } from "./ui/toasts";

dressDocument();
await signIn();
onEvent((event) => event.type === "problem" && toast(event.message, "error"));
followEvents();
listenToKeys();
render(<App />, document.body);
