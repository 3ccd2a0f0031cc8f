// The way into the diff viewer, whose code is fetched when a diff is first shown.
import { lazy } from "../ui/lazy";

export interface ReviewProps {
  /** A session's or a ticket's id. */
  name: string;
  /** The diff is read again whenever this changes. */
  revision?: unknown;
}

const Viewer = lazy<ReviewProps>(async () => (await import("./Viewer")).Viewer);

export const Review = (props: ReviewProps) => <Viewer key={props.name} {...props} />;
