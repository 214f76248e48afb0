"""A synthetic transcript whose edits have their texts."""

from retro_pipeline.simulation.transcript import Transcript


class Work(Transcript):
    def _whole(self, path):
        return path if path.startswith("/") else f"{self.cwd}/{path}"

    def create(self, path, text, is_error=False):
        return self.call("Write", self._whole(path), "", is_error, content=text)

    def replace(self, path, old, new):
        return self.call("Edit", self._whole(path), "", old_string=old, new_string=new)
