/** Controls that several tabs have. */

import { pushState, state } from "../core/state.js";
import { renderCheckbox } from "../ui/controls.js";

export const renderEachCheckbox = () =>
  renderCheckbox({
    id: "each",
    label: "Every match in a game",
    isChecked: state.each,
    onChange: (each) => pushState({ each }),
  });
