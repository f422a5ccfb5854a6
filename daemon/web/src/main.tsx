import "./views/firstQuestion";
import { render } from "preact";
import { App } from "./App";
import "./style/colours.css";
import "./style/base.css";
import "./style/controls.css";
import "./style/frame.css";
import "./style/table.css";
import "./style/charts.css";
import "./style/views.css";
import "./style/lists.css";
import "./style/overview.css";
import "./style/request.css";

render(<App />, document.body);
