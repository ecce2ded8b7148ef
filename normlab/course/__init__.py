"""What a lesson imports.

build/ turns lessons into notebooks, a site and slides. grading/ checks students' answers.
"""

lazy from normlab.course.display import shipped_result, show, verdicts
lazy from normlab.course.grading.exercises import check
lazy from normlab.figures.slider import Control, slider

__all__ = ["Control", "check", "shipped_result", "show", "slider", "verdicts"]
