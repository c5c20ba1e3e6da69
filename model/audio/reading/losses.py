"""Tell the user how much of a file's sound is lost, and where."""

from dataclasses import dataclass

# Headers round and pad. With no sign of damage, a file is cut off only if more is missing.
MISSING_SECONDS = 2.0
PADDING_SECONDS = 0.1


@dataclass
class Losses:
    gap_count: int = 0
    gap_seconds: float = 0.0
    first_gap_seconds: float = 0.0
    cut_count: int = 0  # each link of a chain has an end of its own
    cut_seconds: float = 0.0
    first_cut: str = ""
    unopened_bytes: int = 0

    def add_gap(self, start_seconds: float, seconds: float) -> None:
        if not self.gap_count:
            self.first_gap_seconds = start_seconds
        self.gap_count += 1
        self.gap_seconds += seconds

    def add_end(
        self, start: float, seconds: float, stated: float | None, unread: float | None
    ) -> None:
        """A container gave `seconds` from `start` on. `unread` is None if it ended well."""
        end = start + seconds
        if stated and stated - seconds > MISSING_SECONDS:
            missing = stated - seconds
            cut = f"only {end:.0f} s of the stated {start + stated:.0f} s could be decoded"
        elif unread is not None and not (stated and stated - seconds < PADDING_SECONDS):
            missing = stated - seconds if stated else unread
            cut = f"the file is cut off or damaged after {end:.0f} s"
            if missing > PADDING_SECONDS:
                cut += f"; about {_amount(missing)} could not be decoded"
        else:
            return
        self.first_cut = self.first_cut or cut
        self.cut_count += 1
        self.cut_seconds += missing

    def warnings(self, bit_rate: int | None) -> list[str]:
        found = []
        if self.gap_count:
            places = f"in {self.gap_count} places from" if self.gap_count > 1 else "at"
            found.append(
                f"{_amount(self.gap_seconds)} of sound is missing or damaged {places}"
                f" {self.first_gap_seconds:.0f} s, and counts as silence"
            )
        if self.cut_count == 1:
            found.append(self.first_cut)
        elif self.cut_count:
            found.append(
                f"{self.cut_count} of its chained streams are cut off or damaged at their ends;"
                f" about {_amount(self.cut_seconds)} could not be decoded"
            )
        if self.unopened_bytes and bit_rate:
            seconds = 8 * self.unopened_bytes / bit_rate
            found.append(f"about {_amount(seconds)} was left out, since its headers are damaged")
        return found


def _amount(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 0.1 else f"{max(seconds, 0.01):.2f} s"
