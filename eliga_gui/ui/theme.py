"""The light and dark themes: colors, palette and style sheet."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from eliga_gui.core.resources import CONTROLS_DIRECTORY

THEMES = {
    "system": Qt.ColorScheme.Unknown,
    "light": Qt.ColorScheme.Light,
    "dark": Qt.ColorScheme.Dark,
}
# A window color whose lightness, in [0, 255], is below this indicates the dark theme.
DARK_THEME_LIGHTNESS = 128
ALTERNATE_ROW_OPACITY = 0.05


@dataclass(frozen=True)
class ThemeColors:
    """The colors of one theme, as `#rrggbb` strings."""

    window: str
    base: str
    sidebar: str
    button: str
    border: str
    text: str
    muted: str
    disabled: str
    accent: str
    on_accent: str
    success: str
    warning: str
    error: str

    def blend_with_base(self, color: str, opacity: float = 0.14) -> str:
        """Return `color` alpha-blended over `self.base`, with `opacity` in [0, 1]."""
        foreground, background = QColor(color), QColor(self.base)
        red, green, blue = (
            round(get_channel(foreground) * opacity + get_channel(background) * (1 - opacity))
            for get_channel in (QColor.red, QColor.green, QColor.blue)
        )
        return QColor(red, green, blue).name()


LIGHT_COLORS = ThemeColors(
    window="#f4f6f8",
    base="#ffffff",
    sidebar="#e8ecf1",
    button="#fdfdfe",
    border="#d0d7de",
    text="#1c2430",
    muted="#576373",
    disabled="#98a2ae",
    accent="#0b69b0",
    on_accent="#ffffff",
    success="#0b7d5a",
    warning="#b87400",
    error="#bd3020",
)
DARK_COLORS = ThemeColors(
    window="#22262c",
    base="#2a2f36",
    sidebar="#1a1d22",
    button="#363c45",
    border="#434b56",
    text="#e6eaef",
    muted="#a6b0bd",
    disabled="#707a87",
    accent="#5cb3f0",
    on_accent="#0c1b27",
    success="#4fd0a2",
    warning="#f0b849",
    error="#ff9080",
)


def get_theme_colors() -> ThemeColors:
    """Return the colors of the theme that matches the application's current palette."""
    is_dark = QApplication.palette().window().color().lightness() < DARK_THEME_LIGHTNESS
    return DARK_COLORS if is_dark else LIGHT_COLORS


def apply_theme(name: str) -> None:
    """Apply the theme `name`, a key of `THEMES`, to the application."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    hints = app.styleHints()
    # Applies to the title bar and native dialogs on platforms that support it.
    hints.setColorScheme(THEMES[name])
    scheme = hints.colorScheme() if name == "system" else THEMES[name]
    colors = DARK_COLORS if scheme == Qt.ColorScheme.Dark else LIGHT_COLORS
    if (style_sheet := _make_style_sheet(colors)) != app.styleSheet():
        if not app.styleSheet():
            app.setStyle("Fusion")
        app.setPalette(_make_palette(colors))
        app.setStyleSheet(style_sheet)


def _make_palette(colors: ThemeColors) -> QPalette:
    """Return the Qt palette for `colors`."""
    color_role = QPalette.ColorRole
    palette = QPalette(QColor(colors.button), QColor(colors.window))
    text_roles = (color_role.WindowText, color_role.Text, color_role.ButtonText)
    for roles, color in (
        ((color_role.Base, color_role.ToolTipBase), colors.base),
        ((color_role.AlternateBase,), colors.blend_with_base(colors.muted, ALTERNATE_ROW_OPACITY)),
        ((*text_roles, color_role.ToolTipText), colors.text),
        ((color_role.PlaceholderText,), colors.muted),
        (
            (color_role.Highlight, color_role.Accent, color_role.Link, color_role.LinkVisited),
            colors.accent,
        ),
        ((color_role.HighlightedText,), colors.on_accent),
        ((color_role.Mid,), colors.border),
    ):
        for role in roles:
            palette.setColor(role, QColor(color))
    for role in (*text_roles, color_role.PlaceholderText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(colors.disabled))
    return palette


def _make_style_sheet(colors: ThemeColors) -> str:
    """Return the application style sheet for `colors`."""
    level_colors = {
        "info": colors.accent,
        "good": colors.success,
        "warning": colors.warning,
        "error": colors.error,
    }
    notice_rules = "".join(
        f'QFrame[notice="{level}"] {{ background: {colors.blend_with_base(color)};'
        f" border-radius: 4px; border-left: 4px solid {color}; }}"
        for level, color in level_colors.items()
    )
    notice_rules += "".join(
        f'QPushButton[status="{level}"] {{ color: {color}; border-radius: 12px; font-weight: 600;'
        f" padding: 4px 12px; }}"
        f'QPushButton[status="{level}"]:checked {{ border-color: {color};'
        f" background: {colors.blend_with_base(color)}; }}"
        for level, color in level_colors.items()
    )
    icon_names = ("down", "up", "tick-dark" if colors is DARK_COLORS else "tick-light")
    down_icon, up_icon, check_icon = (
        (CONTROLS_DIRECTORY / f"{name}.svg").as_posix() for name in icon_names
    )
    return f"""{notice_rules}
    QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
    QDialogButtonBox QPushButton {{ min-width: 56px; }}
    QLabel[muted="true"] {{ color: {colors.muted}; }}
    QLabel[accent="true"] {{ color: {colors.accent}; }}
    QLabel[problem="true"] {{ color: {colors.error}; }}
    QFrame[card="true"] {{ background: {colors.base}; border: 1px solid {colors.border};
        border-radius: 6px; }}
    QFrame#drop {{ background: {colors.base}; border: 2px dashed {colors.border};
        border-radius: 10px; }}
    QFrame#side {{ background: {colors.sidebar}; border-right: 1px solid {colors.border}; }}
    QFrame#runBar {{ background: {colors.base}; border-top: 1px solid {colors.border}; }}
    QFrame#loadingBar {{ background: {colors.blend_with_base(colors.accent)}; }}
    QPlainTextEdit#notes {{ background: {colors.blend_with_base(colors.accent, 0.08)};
        border: 1px solid {colors.border};
        border-radius: 6px; padding: 2px 6px; }}
    QToolButton#section {{ border: 1px solid transparent; font-weight: 600; padding: 4px 0; }}
    QToolButton#section:focus {{ border-color: {colors.accent}; }}
    QTabWidget::pane {{ background: {colors.base}; border: 1px solid {colors.border};
        border-radius: 6px; }}
    QTabBar::tab {{ border-bottom: 2px solid transparent; color: {colors.muted};
        padding: 6px 12px; }}
    QTabBar::tab:selected {{ border-bottom-color: {colors.accent}; color: {colors.text}; }}
    QTabBar::tab:selected:focus {{ background: {colors.blend_with_base(colors.accent)}; }}
    QTabBar::tab:hover {{ color: {colors.text}; }}

    QPushButton {{ background: {colors.button}; border: 1px solid {colors.border};
        border-radius: 4px;
        padding: 5px 12px; outline: 0; }}
    QPushButton:hover, QPushButton:checked {{
        background: {colors.blend_with_base(colors.accent)}; }}
    QPushButton:pressed {{ background: {colors.blend_with_base(colors.accent, 0.3)}; }}
    QPushButton:focus, QPushButton:default {{ border-color: {colors.accent}; }}
    QPushButton::menu-indicator {{ image: url("{down_icon}"); subcontrol-position: center right;
        right: 2px; }}
    QPushButton[primary="true"] {{ background: {colors.accent}; border-color: {colors.accent};
        color: {colors.on_accent}; font-weight: 600; padding: 6px 22px; }}
    QPushButton[primary="true"]:hover {{
        background: {colors.blend_with_base(colors.accent, 0.85)}; }}
    QPushButton[primary="true"]:focus {{ border-color: {colors.text}; }}
    QPushButton:disabled, QPushButton[primary="true"]:disabled {{ background: {colors.window};
        border-color: {colors.border}; color: {colors.disabled}; }}
    QPushButton[link="true"] {{ background: none; border-color: transparent; color: {colors.accent};
        padding: 2px; text-align: left; }}
    QPushButton[link="true"]:hover {{ text-decoration: underline; }}
    QPushButton[link="true"]:focus {{ border-color: {colors.accent}; }}
    QPushButton[field="true"] {{ padding: 5px 5px 5px 7px; text-align: left;
        background: {colors.base} url("{down_icon}") no-repeat right center;
        background-origin: content; }}
    QMenu {{ menu-scrollable: 1; }}
    QPushButton[tile="true"] {{ background: none; border-color: transparent; border-radius: 6px;
        padding: 0; }}
    QPushButton[tile="true"]:hover {{ background: {colors.blend_with_base(colors.accent, 0.08)}; }}
    QPushButton[tile="true"]:checked {{ background: {colors.base}; border-color: {colors.border}; }}
    QPushButton[tile="true"]:focus {{ border-color: {colors.accent}; }}
    QPushButton[tile="true"]:disabled {{ background: none; border-color: transparent; }}
    QLabel#badge {{ background: {colors.border}; border-radius: 12px; font-weight: 600; }}
    QLabel#badge[current="true"] {{ background: {colors.accent}; color: {colors.on_accent}; }}

    QLineEdit, QComboBox, QSpinBox {{ background: {colors.base}; border: 1px solid {colors.border};
        border-radius: 4px; padding: 3px 6px; }}
    QLineEdit:focus, QComboBox:focus, QSpinBox:focus {{ border-color: {colors.accent}; }}
    QLineEdit:disabled, QComboBox:disabled, QSpinBox:disabled {{ background: {colors.window}; }}
    QLineEdit[problem="true"], QComboBox[problem="true"] {{ border-color: {colors.error}; }}
    QComboBox {{ combobox-popup: 0; }}
    QComboBox::drop-down, QSpinBox::up-button, QSpinBox::down-button {{ border: 0; width: 20px; }}
    QComboBox::down-arrow, QSpinBox::down-arrow {{ image: url("{down_icon}"); }}
    QSpinBox::up-arrow {{ image: url("{up_icon}"); }}

    QRadioButton::indicator {{ width: 12px; height: 12px; border-radius: 7px;
        border: 1px solid {colors.muted}; background: {colors.base}; }}
    QRadioButton::indicator:checked {{ width: 6px; height: 6px;
        border: 4px solid {colors.accent}; }}
    QRadioButton::indicator:disabled {{ border-color: {colors.disabled}; }}
    QCheckBox::indicator, QAbstractItemView::indicator {{ width: 12px; height: 12px;
        border-radius: 3px; border: 1px solid {colors.muted}; background: {colors.base}; }}
    QCheckBox::indicator:checked, QAbstractItemView::indicator:checked {{
        background: {colors.accent}; border-color: {colors.accent};
        image: url("{check_icon}"); }}

    QListWidget, QTextBrowser, QPlainTextEdit, QTableView#preview {{ background: {colors.base};
        border: 1px solid {colors.border}; border-radius: 4px;
        gridline-color: {colors.blend_with_base(colors.border, 0.6)}; }}
    QListWidget:focus, QPlainTextEdit:focus, QTableView#preview:focus {{
        border-color: {colors.accent}; }}
    QListWidget::item {{ padding: 2px; }}
    QListWidget::item:selected {{ background: {colors.blend_with_base(colors.accent, 0.2)};
        color: {colors.text}; }}
    QListWidget::item:disabled {{ color: {colors.muted}; }}
    QTableView#preview QHeaderView, QTableView#preview QHeaderView::section,
    QTableView#preview QTableCornerButton::section {{ background: {colors.window};
        color: {colors.muted};
        border: 0; }}
    QTableView#preview QHeaderView::section {{ padding: 0 6px; }}
    QAbstractScrollArea::corner {{ background: none; border: 0; }}
    QProgressBar {{ background: {colors.border}; border: 0; border-radius: 3px; max-height: 6px; }}
    QProgressBar::chunk {{ background: {colors.accent}; border-radius: 3px; }}
    QScrollBar {{ background: transparent; border: 0; }}
    QScrollBar:vertical {{ width: 12px; }}
    QScrollBar:horizontal {{ height: 12px; }}
    QScrollBar::handle {{ background: {colors.disabled}; border-radius: 3px; margin: 3px; }}
    QScrollBar::handle:vertical {{ min-height: 32px; }}
    QScrollBar::handle:horizontal {{ min-width: 32px; }}
    QScrollBar::handle:hover {{ background: {colors.muted}; }}
    QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
    QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
    QToolTip {{ background: {colors.base}; color: {colors.text};
        border: 1px solid {colors.border}; }}
    """
