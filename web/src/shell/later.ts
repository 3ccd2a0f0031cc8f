// What the first load leaves out. It is one module, as each further one splits the shared code into more requests.
export { GuidePage } from "../guide/GuidePage";
export { QuotaPage } from "../quota/QuotaPage";
export { actionForm } from "../schema/ActionForm";
export { SearchPage } from "../search/SearchPage";
export { SettingsPage } from "../settings/SettingsPage";
export { UsagePage } from "../usage/UsagePage";
export { ChiefPage } from "../fleet/ChiefPage";
export { FleetPage } from "../fleet/FleetPage";
export { ShiftPage } from "../shift/ShiftPage";
export { DevicesPage } from "../devices/DevicesPage";
export { AgentsPage } from "../runs/AgentsPage";
export { BuildsPage } from "../runs/BuildsPage";
export { RunsPage } from "../runs/RunsPage";
export { StatisticsPage } from "../runs/StatisticsPage";
export { TodosPage } from "../runs/TodosPage";
