export type * from "../../../web/src/api/generated";
