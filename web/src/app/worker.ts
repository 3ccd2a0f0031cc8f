// The service worker: it shows pushes, and opens what they are about. It caches nothing, so an upgrade shows at once.
interface Pushed {
  title: string;
  body: string;
  tag: string;
  path: string;
}

// The checker knows a page's globals, and cannot load a worker's beside them.
interface Lasting {
  waitUntil(work: Promise<unknown>): void;
}
interface Tab {
  focus(): Promise<unknown>;
  navigate(path: string): Promise<unknown>;
}
interface Events {
  install: Lasting;
  activate: Lasting;
  push: Lasting & { data: { json(): Pushed } };
  notificationclick: Lasting & { notification: Notification };
  fetch: { request: Request; respondWith(response: Promise<Response>): void };
}
const worker = self as unknown as {
  registration: ServiceWorkerRegistration;
  clients: { claim(): Promise<void>; matchAll(): Promise<Tab[]>; openWindow(path: string): Promise<unknown> };
  skipWaiting(): Promise<void>;
  addEventListener<Name extends keyof Events>(name: Name, listener: (event: Events[Name]) => void): void;
};

const OFFLINE = `<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><meta http-equiv="refresh" content="5"><title>Jarvis</title><dialog open>${
  navigator.language.startsWith("ru")
    ? "Jarvis недоступен. Проверьте VPN и не спит ли компьютер. Пробуем снова."
    : "Jarvis cannot be reached. Check the VPN, and that its machine is awake. Trying again."
}</dialog>`;

worker.addEventListener("install", (event) => event.waitUntil(worker.skipWaiting()));
worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));

worker.addEventListener("push", (event) => {
  const { title, body, tag, path } = event.data.json();
  event.waitUntil(worker.registration.showNotification(title, { body, tag, data: path, icon: "/assets/icon-192.png" }));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data as string));
});

async function show(path: string): Promise<unknown> {
  const [tab] = await worker.clients.matchAll();
  if (!tab) return worker.clients.openWindow(path);
  return Promise.all([tab.navigate(path), tab.focus()]);
}

worker.addEventListener("fetch", (event) => {
  if (event.request.mode !== "navigate") return;
  const offline = () => new Response(OFFLINE, { headers: { "Content-Type": "text/html" } });
  // A proxy answers 502 while the daemon is down.
  event.respondWith(fetch(event.request).then((response) => (response.status < 502 ? response : offline()), offline));
});

export {};
