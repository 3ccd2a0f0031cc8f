import { Video } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { call } from "../api/client";
import type { CameraRequest } from "../api/generated";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { w } from "./words";

const WIDTH = 768;
const EXPOSURE_MS = 700;

const pause = (ms: number) => new Promise((resume) => setTimeout(resume, ms));

/** The camera is open only while this is on screen. */
export function Camera({ request }: { request: CameraRequest }) {
  const video = useRef<HTMLVideoElement>(null);
  // It is refused when the request is over, which needs no telling.
  const answer = (given: { images?: string[]; error?: string }) =>
    call("camera.answer", { id: request.id, ...given }).catch(() => {});
  const stop = useRef(new AbortController()).current;
  function refuse(error: string) {
    stop.abort();
    return answer({ error });
  }
  useEffect(() => {
    // Nobody would see the indicator in a hidden tab.
    if (document.hidden) return;
    const { signal } = stop;
    document.addEventListener("visibilitychange", () => refuse("The user left the page."), { signal });
    film(video.current!, request, signal).then(
      (images) => void (signal.aborted || answer({ images })),
      (error) => void (signal.aborted || answer({ error: String(error).slice(0, 500) })),
    );
    return () => stop.abort();
  }, []);
  return (
    <div class="camera card" role="alert">
      <video ref={video} muted playsInline aria-hidden="true" />
      <div class="grow">
        <b class="red">
          <Video /> {w().cameraOn}
        </b>
        <p class="soft">{reveal(request.reason)}</p>
      </div>
      <Button title={w().cameraOff} run={() => refuse("The user turned it off.")} />
    </div>
  );
}

async function film(video: HTMLVideoElement, { frames, seconds }: CameraRequest, stopped: AbortSignal) {
  const stream = await navigator.mediaDevices.getUserMedia({ video: true });
  const close = () => stream.getTracks().forEach((track) => track.stop());
  stopped.addEventListener("abort", close);
  try {
    stopped.throwIfAborted();
    video.srcObject = stream;
    await video.play();
    const images: string[] = [];
    while (images.length < frames) {
      await pause(images.length ? (seconds * 1000) / (frames - 1) : EXPOSURE_MS);
      stopped.throwIfAborted();
      images.push(jpegOf(video));
    }
    return images;
  } finally {
    close();
  }
}

function jpegOf(video: HTMLVideoElement): string {
  const shrink = Math.min(WIDTH / Math.max(video.videoWidth, video.videoHeight), 1);
  const [width, height] = [video.videoWidth * shrink, video.videoHeight * shrink];
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d")!.drawImage(video, 0, 0, width, height);
  return canvas.toDataURL("image/jpeg", 0.7).split(",")[1]!;
}
