import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Setup, Tool } from "../../messages.js";
import { post } from "../lib/api.js";
import { useLoad } from "../lib/hooks.js";
import { Button, copy, Lamp, Panel } from "../ui/controls.js";
import { Await } from "../ui/states.js";

export function Connect(): VNode {
  const setup = useLoad(() => post<Setup>("setup"), []);
  return (
    <Panel title="Connect" class="connect">
      <Await loaded={setup} what="Reading settings">
        {(value) => <Tools {...value} />}
      </Await>
    </Panel>
  );
}

function Tools({ agents, editors }: Setup): VNode {
  const [chosen, choose] = useState(agents[0]);
  const group = (title: string, tools: Tool[]): VNode => (
    <div role="group" aria-label={title}>
      <h3>{title}</h3>
      {tools.map((tool) => (
        <button class="choice" aria-pressed={tool === chosen} onClick={() => choose(tool)}>
          {tool.title}
          {tool.installed && <Lamp tone="good">installed</Lamp>}
          {tool.installed === false && <span class="dim">not installed</span>}
        </button>
      ))}
    </div>
  );
  return (
    <div class="tools">
      <div class="scroll">
        {group("Agents", agents)}
        {group("Editors", editors)}
      </div>
      <div class="snippets scroll">
        {chosen?.snippets.map(({ caption, text }) => (
          <figure class={text.includes("\n") ? undefined : "command"}>
            <figcaption>
              {caption}
              <Button
                bare
                look="quiet"
                icon="copy"
                label={`Copy: ${caption}`}
                onPress={() => copy(text)}
              />
            </figcaption>
            <pre tabIndex={0}>{text}</pre>
          </figure>
        ))}
      </div>
    </div>
  );
}
