// The server gives the vendored file beside the scripts. Its types are those of the package that it is taken from.
declare module "*/lightweight-charts.mjs" {
  export * from "lightweight-charts";
}
