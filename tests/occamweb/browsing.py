"""Using the pages in a browser."""


def attach(page, label, text, name="test.txt"):
    content = text if isinstance(text, bytes) else text.encode()
    file = {"name": name, "mimeType": "text/plain", "buffer": content}
    page.get_by_label(label).set_input_files(file)


def send(page, title="Search"):
    page.get_by_role("button", name=title, exact=True).click()
