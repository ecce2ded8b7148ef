"""Check a student's answer to an exercise, and grade a class's submissions.

An *answer* is a student's code, and its *outputs* are what its function returns on the test cases.
Pages bundle every module except `exercises`, so those run on Python 3.14 with numpy alone.
"""
