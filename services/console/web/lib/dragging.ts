export const percent = (share: number): string => `${100 * share}%`;

export function shareAcross(area: Element, { clientX }: MouseEvent): number {
  const { left, width } = area.getBoundingClientRect();
  return (clientX - left) / width;
}

/** Handlers that give how far across `area` the pointer is, from a press to its release. */
export function dragging(
  area: { current: Element | null },
  onMove: (share: number, isStart: boolean) => void,
): Record<"onPointerDown" | "onPointerMove", (event: PointerEvent) => void> {
  const handle = (event: PointerEvent): void => {
    const target = event.currentTarget as Element;
    const isStart = event.type === "pointerdown";
    if (isStart) target.setPointerCapture(event.pointerId);
    if (!target.hasPointerCapture(event.pointerId)) return;
    event.stopPropagation();
    onMove(shareAcross(area.current as Element, event), isStart);
  };
  return { onPointerDown: handle, onPointerMove: handle };
}
