"""The playground: models on raw and scaled features, side by side in the browser.

`page_data` runs when the class pack is built. The rest runs on Python 3.14 with numpy alone.
"""
