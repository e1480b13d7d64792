"""A desk made ready for decoding: its tools as proposers, over its tables and the counts of its logs'
terms.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from engine.calls.analysis import AnalysedDialog
from engine.calls.kinds import Proposer
from engine.calls.kinds.gate import WriteGate
from engine.calls.kinds.reads import Reads
from engine.calls.kinds.texts import TextSearches
from engine.calls.kinds.writes import Writes
from engine.calls.records import Records
from engine.calls.results import Results
from engine.calls.slots import Signature, signatures
from engine.calls.terms import LogCounts, TermReader
from engine.turns.reader import Reader, Transcript
from kbs.tools import Tool


class Desk:
    def __init__(self, reader: Reader, terms: TermReader, tools: Sequence[Tool], counts: LogCounts) -> None:
        self.terms, self.tools = terms, tools
        self.records = Records(reader.cells, tools, counts, reader.language)
        self._results: dict[str, Results] = {}

    def analyse(self, transcript: Transcript) -> AnalysedDialog:
        return AnalysedDialog(transcript, self.terms.read(transcript), self.records)

    def proposers(self, constants: Mapping[str, Sequence[Any]]) -> dict[str, Proposer]:
        """`constants` are the values that labels often give each slot."""
        found = signatures(self.tools, self.records, constants)
        gate = WriteGate([one for one in found if one.writes])

        def proposer(signature: Signature) -> Proposer:
            if signature.writes:
                return Writes(signature, gate)
            binding = signature.binding
            returned = repr((binding.table, binding.linked, binding.returns))
            results = self._results.setdefault(returned, Results(self.records, binding))
            texts = binding.table and any(slot.binding.role == "text" for slot in signature.slots)
            return TextSearches(signature, results) if texts else Reads(signature, results)

        return {signature.name: proposer(signature) for signature in found}
