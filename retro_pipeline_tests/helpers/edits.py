"""A synthetic transcript whose edits have their texts."""

from retro_pipeline.simulation.transcript import Transcript


class Work(Transcript):
    def _change(self, tool, path, is_error=False, **arguments):
        call_id = f"call-{self.session_id}-{len(self.records)}"
        arguments["file_path"] = path if path.startswith("/") else f"{self.cwd}/{path}"
        self.add("assistant", [{"type": "tool_use", "id": call_id, "name": tool, "input": arguments}])
        return self.add("user", [{"type": "tool_result", "tool_use_id": call_id, "content": "", "is_error": is_error}])

    def create(self, path, text, is_error=False):
        return self._change("Write", path, is_error, content=text)

    def edit(self, path, old, new):
        return self._change("Edit", path, old_string=old, new_string=new)
