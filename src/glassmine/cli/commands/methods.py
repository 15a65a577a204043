from glassmine.base.words import text_table


def methods(name: str | None = None, /) -> None:
    """List the methods, or one method's settings.

    Parameters
    ----------
    name
        The method whose settings to show.
    """
    from glassmine.learners.registry import find_method, method_names

    if name is None:
        predicts = {"classification": "class", "regression": "number"}
        rows = [
            (method.name, ", ".join(predicts[problem] for problem in method.problems), method.summary)
            for method in map(find_method, method_names())
        ]
        print(text_table(("method", "predicts", "what it is"), rows, "<<<"))
    else:
        method = find_method(name)
        rows = [(setting.name, str(setting.default), setting.description) for setting in method.declared()]
        print(f"{method.name}: {method.summary}\n")
        print(text_table(("setting", "default", "meaning"), rows, "<<<"))
